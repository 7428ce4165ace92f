from django.db import models


class Supplier(models.Model):
    name = models.CharField(max_length=80)

    def __str__(self):
        return self.name


class Tag(models.Model):
    name = models.CharField(max_length=80)

    def __str__(self):
        return self.name


class Product(models.Model):
    name = models.CharField(max_length=80)
    supplier = models.ForeignKey(Supplier, null=True, blank=True, on_delete=models.SET_NULL)
    colour = models.CharField(max_length=40, blank=True)
    size = models.CharField(max_length=40, blank=True)
    material = models.CharField(max_length=40, blank=True)
    origin = models.CharField(max_length=40, blank=True)
    tags = models.ManyToManyField(Tag, blank=True)

    def __str__(self):
        return self.name


class Order(models.Model):
    number = models.CharField(max_length=20)
    address = models.CharField(max_length=80, blank=True)
    payment = models.CharField(max_length=40, blank=True)
    note = models.CharField(max_length=80, blank=True)

    class Meta:
        ordering = ["number"]

    def __str__(self):
        return self.number

from django.db import models


class Book(models.Model):
    title = models.CharField(max_length=100)
    shelf = models.CharField(max_length=20, blank=True)

    def __str__(self) -> str:
        return str(self.title)

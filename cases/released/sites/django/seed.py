from django.contrib.auth.models import User
from shop.models import *
User.objects.create_superuser("demo", "demo@example.com", "demo-password")
a = Supplier.objects.create(name="Acme"); b = Supplier.objects.create(name="Bolt")
Tag.objects.create(name="new"); Tag.objects.create(name="sale")
Product.objects.create(name="Kettle", supplier=a); Product.objects.create(name="Teapot", supplier=a); Product.objects.create(name="Spanner", supplier=b)
Product.objects.create(name="'Tis the season mug"); Product.objects.create(name="Mug for the season", supplier=b)
Order.objects.bulk_create([Order(number=f"A-{n}") for n in range(101, 113)])

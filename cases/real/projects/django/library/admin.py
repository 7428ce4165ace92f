from django.contrib import admin

from .models import Book

admin.site.register(Book, list_display=["title", "shelf"], search_fields=["title", "shelf"])

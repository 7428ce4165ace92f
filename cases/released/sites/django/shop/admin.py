from django.contrib import admin
from django.utils.html import format_html
from .models import Order, Product, Supplier, Tag


@admin.register(Product)
class ProductAdmin(admin.ModelAdmin):
    list_display = ["name", "supplier"]
    search_fields = ["name"]
    fields = ["name", "supplier", ("colour", "size", "material", "origin"), "tags"]
    filter_horizontal = ["tags"]


@admin.register(Supplier)
class SupplierAdmin(admin.ModelAdmin):
    list_display = ["name", "products"]

    def products(self, obj):
        return format_html('<a href="/admin/shop/product/?supplier={}">Goods from {}</a>', obj.pk, obj.name)


@admin.register(Order)
class OrderAdmin(admin.ModelAdmin):
    list_per_page = 5
    actions = ["print_labels"]
    actions_on_bottom = True
    fieldsets = [
        (None, {"fields": ["number"]}),
        ("配送", {"fields": ["address"]}),
        ("Billing", {"fields": ["payment"]}),
        ("Примечания", {"fields": ["note"], "classes": ["collapse"]}),
    ]

    def print_labels(self, request, queryset):
        self.message_user(request, f"Labels printed: {queryset.count()}.")


admin.site.register(Tag)

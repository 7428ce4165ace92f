from django.conf import settings
from django.conf.urls.static import static
from django.urls import include, path
from django.views.generic import RedirectView
urlpatterns = [path("", RedirectView.as_view(url="/admin/")), path("admin/", include("wagtail.admin.urls")), path("pages/", include("wagtail.urls"))]
urlpatterns += static(settings.MEDIA_URL, document_root=settings.MEDIA_ROOT)

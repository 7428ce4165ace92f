from django.contrib.auth.models import User
from wagtail.users.models import UserProfile
for name in ["editor", "writer", "reader"]:
    UserProfile.get_for_user(User.objects.create_superuser(name, f"{name}@example.com", "demo-password", first_name="Demo", last_name=name))

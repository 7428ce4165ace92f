"""A small catalogue, only there to be managed through the admin."""

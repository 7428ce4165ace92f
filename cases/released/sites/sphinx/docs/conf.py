project = "Kitchen handbook"
html_theme = "nature"

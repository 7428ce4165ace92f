site_name: Garden notes
site_dir: html
theme:
  name: readthedocs
  highlightjs: false
nav:
  - Welcome: index.md
  - Tools: tools.md
  - Vegetables:
      - Roots:
          - Carrots: carrots.md

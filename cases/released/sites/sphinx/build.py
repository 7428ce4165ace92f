"""Builds the handbook, and below it an edition without keyboard shortcuts."""
import sys

from sphinx.cmd.build import main

sys.exit(main(["-q", "-E", "docs", "html"])
         or main(["-q", "-E", "-D", "html_theme_options.enable_search_shortcuts=false", "docs", "html/plain"]))

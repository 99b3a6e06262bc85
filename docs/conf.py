"""Sphinx's settings for `make docs`. The site loads nothing from other hosts."""

project = html_title = "skeljax"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]

# The pages are plain Markdown that also reads well on a code host, so their links name files and headings.
myst_heading_anchors = 3
highlight_language = "none"
smartquotes = False  # they would turn the two hyphens of a flag into a dash

default_role = "code"  # docstrings put code in single backticks
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
napoleon_use_ivar = True
autodoc_typehints = "none"  # docstrings give the shapes, and jaxtyping's types expand into long unions
napoleon_attr_annotations = False  # for the same reason, and a shape such as "*batch" would be read as emphasis
autodoc_preserve_defaults = True
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_show_copyright = html_copy_source = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]

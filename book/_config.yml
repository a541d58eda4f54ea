title: Time delays and lensed sources
author: The tdtutor authors
copyright: "2027"
exclude_patterns: [_build]

execute:
  execute_notebooks: cache
  timeout: 3600

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

bibtex_bibfiles: [references.bib]

launch_buttons:
  binderhub_url: ""

sphinx:
  recursive_update: true
  extra_extensions: [sphinx-mathjax-offline, sphinx.ext.autodoc, sphinx.ext.napoleon]
  local_extensions:
    book_cache: _ext
    book_site: _ext
  config:
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    python_use_unqualified_type_names: true
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    myst_heading_anchors: 3
    napoleon_numpy_docstring: false
    napoleon_use_ivar: true
    nitpick_ignore_regex: [["py:.*", ".*"]]  # other libraries' types, in the API reference
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_ipywidgets_js: {}
    nb_output_stderr: remove
    smartquotes_action: qe  # leaves the dashes in quoted commands alone
    html_theme_options:
      navbar_persistent: []
      logo: {text: tdtutor}

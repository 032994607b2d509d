# pathbook adds the title and the table of contents. papermill has already executed the notebooks.
author: ""
copyright: ""
only_build_toc_files: true
exclude_patterns: [_build]
execute:
  execute_notebooks: "off"
parse:
  myst_enable_extensions: [colon_fence, deflist]  # no maths, links or substitutions: users' text stays text
html:
  favicon: _static/favicon.svg  # without one, a served book logs a failed request
launch_buttons:
  binderhub_url: ""
sphinx:
  config:
    # Jupyter Book's own list, less the extensions that reach for the network, and with ours.
    extensions: [sphinx_togglebutton, sphinx_copybutton, myst_nb, jupyter_book, sphinx_comments, sphinx_external_toc,
                 sphinx_book_theme, helpers.study.book.sphinx_hooks]
    smartquotes: false
    html_show_copyright: false
    html_use_index: false
    html_show_search_summary: false  # browsers refuse to fetch the summaries from file://
    html_context: {default_mode: auto}
    nb_code_prompt_show: Show code
    nb_code_prompt_hide: Hide code
    html_theme_options:
      navbar_persistent: []
      extra_footer: Built with pathbook. For research, not diagnosis.
      footer_content_items: [extra-footer.html]
      use_download_button: true
      use_fullscreen_button: false

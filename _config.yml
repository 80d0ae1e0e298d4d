title: Dependent Data
author: ""
only_build_toc_files: true # the book sits at the root, beside the activities' solutions
exclude_patterns: [".*", _build, autograder, activities, my-activities]

execute:
  execute_notebooks: inline # {eval} reads values between the cells; see book/_ext/execution.py

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

html:
  favicon: book/_static/favicon.svg
  use_multitoc_numbering: false

latex:
  use_jupyterbook_latex: false

sphinx:
  local_extensions:
    book._ext: .
  recursive_update: true
  config:
    # Jupyter Book's own list, less the extensions whose scripts no page needs.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinx_reredirects
      - sphinxcontrib.katex
      - book._ext
    language: en_GB
    numfig: false # authors number figures themselves; see book/_ext/numbered.py
    myst_heading_anchors: 3
    templates_path: [book/_ext/templates]
    html_static_path: [book/_static]
    html_css_files: [page.css, blocks.css]
    html_js_files:
      - [page.js, {defer: defer}]
      - [download.js, {defer: defer}]
      - [explorer.js, {defer: defer}]
      - [quiz.js, {defer: defer}]
      - [exercise.js, {defer: defer}]
      - [narration.js, {defer: defer}]
    html_additional_pages: {index: redirect.html, search: find.html}
    redirect_html_template_file: book/_ext/templates/moved.html
    redirects: # old address, without .html: /new/address.html
      book/further/gee/6-few-clusters: /book/binary/6-few-clusters.html
      book/further/marginal/2-average-curve: /book/further/marginal/3-attenuation.html
      book/further/marginal/6-choosing: /book/reference/which-model.html
      book/reference/walkthrough-clinics: /book/recognising/walkthrough-clinics.html
      book/reference/walkthrough-trial: /book/recognising/walkthrough-trial.html
    html_copy_source: false
    html_use_index: false
    html_context: {default_mode: auto}
    html_theme_options:
      home_page_in_toc: false
      use_download_button: false
      back_to_top_button: false
      navigation_with_keys: false # the arrow keys belong to sliders and quizzes
      article_header_start: [toggle-primary-sidebar, chapter_link]
      article_header_end: [search-button, theme-switcher]
      secondary_sidebar_items: []
      footer_content_items: []
      search_bar_text: Search the book
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: github-dark-high-contrast
    nb_code_prompt_show: Show the set-up code
    nb_code_prompt_hide: Hide the set-up code
    katex_css_path: katex/katex.min.css
    katex_options: |
      strict: false,
      trust: (context) => context.command === "\\htmlClass",
      macros: {
        "\\between": "\\htmlClass{between}{#1}",
        "\\within": "\\htmlClass{within}{#1}"
      }

# conda env create --file environment.yml
# Versions are set in pyproject.toml; a test keeps the two in step.
name: dependent-data
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - beautifulsoup4>=4.12
  - filelock>=3.13
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyter-book>=1.0.4,<2
  - jupyterlab>=4.2,<5
  - jupytext>=1.16
  - lazy-loader>=0.4
  - matplotlib-base>=3.9
  - nbgrader>=0.9.5,<0.10
  - numpy>=2
  - pandas>=2.2
  - patsy>=1
  - psutil>=6
  - python-dateutil>=2.9
  - pyyaml>=6
  - scipy>=1.13
  - sphinx-book-theme==1.2.0
  - statsmodels>=0.15
  - tqdm>=4.66
  - pip
  - pip:
      - --editable . # the course itself, and the few packages that conda-forge lacks

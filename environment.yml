# conda env create --file environment.yml
name: dependent-data
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  - pip: # pyproject.toml lists the packages, and constraints.txt their versions
      - --constraint constraints.txt
      - --editable .

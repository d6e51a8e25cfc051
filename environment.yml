# For conda and Binder. The versions are those of requirements.lock.
name: sfumato
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - beautifulsoup4=4.15.0
  - chardet=7.4.3
  - ipykernel=7.4.0
  - ipython=9.17.1
  - ipywidgets=8.1.9
  - joblib=1.6.0
  - jupyterlab=4.6.4
  - kmodes=0.12.2
  - latex2mathml=3.77.0
  - markdown-it-py=4.2.0
  - matplotlib-base=3.11.2
  - mdit-py-plugins=0.6.1
  - nbclient=0.11.0
  - nbformat=5.11.1
  - numpy=2.4.6
  - pandas=3.0.6
  - papermill=2.7.0
  - psutil=7.2.2
  - pyarrow=25.0.0
  - pylatexenc=2.10
  - python-calamine=0.6.1
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - seaborn-base=0.13.2
  - statsmodels=0.15.0
  - threadpoolctl=3.7.0
  - tqdm=4.70.1
  - pip
  - pip:
      - narwhals==2.31.0
      - pyreadstat==1.3.9
      - stepmix==3.0.0
      - -e .

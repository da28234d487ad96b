# build.py adds every other notebook to the sidebar.
project:
  type: website
  resources: [LICENSE, data/wordnet/LICENSE]  # From the repository's root

format:
  html:
    theme: default
    css: styles.css
    toc: true
    toc-depth: 2
    toc-expand: true
    html-math-method: mathml  # Needs no network
    html-table-processing: none
    tbl-colwidths: false
    code-overflow: wrap
    grid:
      sidebar-width: 270px
      body-width: 960px
      margin-width: 180px

website:
  title: procmine
  search: true
  sidebar:
    style: docked
    collapse-level: 1
    contents:
      - text: Home
        href: index.ipynb
      - guides/quickstart.ipynb
      - guides/explorers.ipynb
      - guides/logs.ipynb
      - section: The papers' jobs
        contents:
          - guides/sequences.ipynb
          - guides/streams.ipynb
          - guides/matching.ipynb
          - guides/harmonise.ipynb
      - section: Running a process
        contents:
          - guides/overview.ipynb
          - guides/drifts.ipynb
          - guides/forecasts.ipynb
          - guides/simulation.ipynb
          - guides/monitor.ipynb
      - guides/pipelines.ipynb
      - guides/datasets.ipynb
      - guides/research.ipynb
      - guides/results.ipynb
      - guides/reference.ipynb
      - guides/formats.ipynb
      - guides/architecture.ipynb
      - text: Changes
        href: CHANGELOG.md

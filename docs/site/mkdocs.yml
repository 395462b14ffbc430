# The manual as a local site. `./dev docs` gathers its sources and builds it.
site_name: Tracery
docs_dir: ../../build/site-sources
site_dir: ../../build/site
use_directory_urls: false # so that it opens without a server
theme:
  name: readthedocs
  highlightjs: false # which would come from the network
plugins: []
nav:
  - Tracery: README.md
  - Getting started:
      - docs/tutorial.md
      - docs/building.md
      - docs/python.md
      - docs/stan.md
      - docs/cmdstan.md
      - docs/coming-from.md
  - Guides:
      - docs/models.md
      - docs/arrays.md
      - docs/data.md
      - docs/sampling.md
      - docs/diagnostics.md
      - docs/checking.md
      - docs/prediction.md
      - docs/report.md
      - docs/enumeration.md
      - docs/approximations.md
      - docs/smc.md
      - docs/scaling.md
      - docs/inspect.md
      - docs/saved-programs.md
      - docs/c-interface.md
      - docs/export.md
  - Fields:
      - docs/regression.md
      - docs/dynamics.md
      - docs/spatial.md
      - docs/time-series.md
      - docs/smooths.md
      - docs/survival.md
      - docs/own-mathematics.md
  - Reference:
      - docs/distributions.md
      - docs/ops.md
      - docs/pytrees.md
      - docs/command-line.md
      - docs/stan-csv.md
      - docs/netcdf.md
      - docs/performance.md
      - The public headers: headers/annotated.html
      - CHANGELOG.md
  - Internals:
      - docs/architecture.md
      - docs/compiler.md
      - docs/warmup.md
      - CONTRIBUTING.md

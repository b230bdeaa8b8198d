#!/usr/bin/env bash
# Installs the committed source as a wheel, as an sdist and from a git URL, outside the checkout, and runs the demo.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"${PYTHON:-python3}" -m venv venv
export PATH="$work/venv/bin:$PATH"
unset PYTHONPATH
git clone --quiet "$checkout" source
pip install --quiet build
python -m build --outdir dist source > build.log

for package in dist/*.whl dist/*.tar.gz "git+file://$work/source"; do
  pip install --quiet "$package"
  test -f "$(python -c 'import keras_dcnlg; print(keras_dcnlg.__path__[0])')/py.typed"
  dcnlg demo --out demo > demo.log
  grep --quiet "MV Example is an ice breaker that sails from Port Sample" demo.log
  echo "ok: $(python --version), ${package##*/}"
  if [[ $package == *.whl ]]; then dcnlg report demo/run demo/data/test.csv --out report.html; fi
  pip uninstall --quiet --yes keras-dcnlg
  rm -r demo
done

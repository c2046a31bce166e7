// `node pyodide.mjs FOLDER -m MODULE ARGUMENTS...`: as `python -m`, in the Pyodide in FOLDER.
import { pathToFileURL } from "node:url";

const [folder, , ...argv] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${folder}/node_modules/pyodide/pyodide.mjs`));
const pyodide = await loadPyodide({ env: { PYTHONDONTWRITEBYTECODE: "1" } });
pyodide.mountNodeFS("/site", `${folder}/site`);
pyodide.mountNodeFS("/project", process.cwd());
pyodide.globals.set("argv", pyodide.toPy(argv));
process.exitCode = pyodide.runPython(`
import os, runpy, sys
os.chdir("/project")
sys.path[:0] = ["/project", "/site"]
sys.argv, status = argv, 0
try:
    runpy.run_module(argv[0], run_name="__main__", alter_sys=True)
except SystemExit as end:
    status = int(end.code or 0)
sys.stdout.flush()
status
`);

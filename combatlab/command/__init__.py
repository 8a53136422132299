"""The command line: running notebooks, sweeps, publishing and the report. It holds no science."""

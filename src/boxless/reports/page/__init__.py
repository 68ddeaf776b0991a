"""report.html: one file that works offline. Its templates, styles and scripts lie beside this."""

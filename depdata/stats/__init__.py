"""The statistics that statsmodels lacks."""

"""Turn the MyST pages into ordinary notebooks, for ``make lab`` and for the site's downloads."""

from tests.site.conftest import html, site  # noqa: F401

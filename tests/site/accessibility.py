from axe_playwright_python.sync_playwright import Axe


def serious_faults(page, within, rules=None):
    """What axe-core finds serious or critical, under all of its usual rules or only these."""
    options = {"resultTypes": ["violations"], "preload": False}
    if rules:
        options["runOnly"] = rules
    page.evaluate(Axe().axe_script)
    # Only the violations cross to Python: the passes take longer to send than to find.
    violations = page.evaluate(
        "([within, options]) => axe.run(within, options).then((found) => found.violations)",
        [within, options],
    )
    return [
        (violation["id"], node["html"][:150], node["failureSummary"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]

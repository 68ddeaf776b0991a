"""What a user does on a video's page, which is open in a `Browser`."""

import json


def choose(browser, words, number=1):
    """Filter by these words, and click on that bar of the first row. In a draft, 1 is the best."""
    browser.fill("#search", words)
    browser.click(f"#rows li:first-child button:nth-of-type({number})")


def accept(browser, words, number=1):
    choose(browser, words, number)
    browser.click("#yes")


def reject(browser, words, number=1):
    choose(browser, words, number)
    browser.click("#no")


def move(browser, start=None, end=None):
    """Type the ends of the chosen event, in seconds. That accepts it, unless it was rejected."""
    for field, seconds in {"#start": start, "#end": end}.items():
        if seconds is not None:
            browser.fill(field, seconds)
            browser.press("Enter")


def add(browser, subject, predicate, object_, start, end):
    """`object_` is empty for an action of the subject alone."""
    if not browser.run("return adding.open"):
        browser.click("#adding summary")
    for role, word in {"subject": subject, "predicate": predicate, "object": object_}.items():
        browser.fill(f"#addition [name={role}]", word)
    browser.click("#add")
    move(browser, start, end)


def tick_everything_marked(browser):
    browser.click("#complete")


def download_labels(browser, folder):
    """Save labels.csv in `folder`, over any that is there."""
    (folder / "labels.csv").unlink(missing_ok=True)
    browser.download("#download", folder)
    return folder / "labels.csv"


def is_in_sight(browser, selector):
    """Whether the middle of the first such node is on the screen, with nothing over it."""
    return browser.run(f"""
        const node = document.querySelector({json.dumps(selector)});
        const {{ x, y, width, height }} = node.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2) === node;
    """)

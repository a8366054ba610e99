"""A pass that is written in a cell."""

from lab import Viewer, expect_one, press
from playwright.sync_api import expect

CELL = """
def label(each):
    return f"was {each.opcode}"

@px.function_pass
def zero(function, opcode="mul"):
    "Makes nothing of them."
    for each in function.instructions:
        if each.opcode == opcode:
            words = label(each)
            each.replace_with(0)
            function.checkpoint(words)
        elif each.opcode == "ret" and opcode == "oops":
            each.operands[7]
"""


def test_it_is_picked_stepped_into_and_blamed(notebook, page):
    book = notebook(CELL, "e = px.Explorer(px.example('licm'), 'mem2reg', plugins=[zero]); e")
    viewer = Viewer(page)
    press(page, "Passes")
    expect(page.locator(".px-found option").first).to_contain_text("Makes nothing of them.")
    press(page, "Add")
    viewer.root.locator(".px-step", has_text="zero").first.click()
    # The diff of mem2reg takes a mul away too.
    expect(viewer.title).to_contain_text("zero")
    viewer.settled()
    viewer.first.locator(".px-removed", has_text="mul").first.hover()
    expect(viewer.first.locator(".px-author")).to_have_text("replaced by zero, line 12")
    page.keyboard.press("Enter")
    expect(viewer.title).to_contain_text("was mul")

    book.python("0", "e.pipeline = 'mem2reg,zero<opcode=oops>'")
    problem = page.locator(".px-problem")
    expect_one(problem, "Cell In[1], line 15, in zero")
    expect_one(problem, "each.operands[7]")

"""One small task with a little of everything, for tests of what is built on the graph."""

from tests.support.logs import Claude

CART = "def total(items):\n    return sum(item.price for item in items)\n"
ROUNDED = CART.replace("sum(item.price for item in items)", "round(sum(i.price for i in items), 2)")
TAX = "RATE = 0.24\n\ndef tax(amount):\n    return amount * RATE\n"
SECRET = "sk-ant-api03-" + "Zq7Lm2Xc9Rt4" * 6


def shop(home, project):
    """Write the logs and the files, and return the session and its sub-agent."""
    main = Claude(home, project).prompt("Add a cart total").write("cart.py", CART)
    helper = main.spawn("Write the tax helper", "Tax helper").write("tax.py", TAX)
    for _ in range(3):
        helper.bash("pytest", "Exit code 127\npytest: command not found", failed=True)
    main.join(helper.reply("The helper is **ready**."))
    main.bash("env", f"KEY={SECRET}\nHOME=/home/sample").reply("Added it.")
    main.prompt("Round the total")
    main.edit("cart.py", CART.splitlines()[1], ROUNDED.splitlines()[1], CART).reply("Rounded.")
    (project / "cart.py").write_text(ROUNDED)
    (project / "tax.py").write_text(TAX + "# typed by hand afterwards\n")
    return main.save(), helper

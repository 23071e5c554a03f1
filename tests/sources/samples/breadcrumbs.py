import maestro


def write(home):
    @maestro.auto_breadcrumb_wrapper
    def ask(prompt):
        return "Hello."

    with maestro.session("discussion"):
        ask("Hi")

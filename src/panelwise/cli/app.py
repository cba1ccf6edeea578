"""`panelwise app`."""


def app(*, port: int = 0, no_browser: bool = False) -> int:
    """Open a web page for grading, planning reviews and surveys. Nothing leaves this computer.

    Parameters
    ----------
    port
        The port to listen on, where 0 takes any free one.
    no_browser
        Only print the address.
    """
    from panelwise.app.server import serve

    serve(port, browser=not no_browser)
    return 0

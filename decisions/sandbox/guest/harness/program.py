"""Runs a result that has no checks, as one program."""

from harness import interpreter


def run(code: str) -> str:
    """The program's error, or the empty string."""
    main = interpreter.start(interpreter.Output())
    interpreter.prepare_for(code)
    try:
        exec(interpreter.compile_file(code, "<result>"), vars(main))
        interpreter.run_threads()
    except BaseException as error:
        if not interpreter.is_clean_exit(error):
            return interpreter.describe(error)
    return ""

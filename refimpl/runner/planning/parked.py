"""Keeps a program as it stands at one moment, so that it can go on from there again and again."""

import os
import signal
from multiprocessing.connection import Pipe
from time import process_time
from typing import Any, NoReturn

SECONDS = 3.0  # of processor time for one answer


class Parked:
    """A forked copy of this process, which forks once more for each question.

    Making one returns in the original with `question` None, and then once for each call of `ask`,
    in a new copy that holds the question and must end with `answer`.
    """

    def __init__(self) -> None:
        self.question: Any = None
        self.spent = 0.0
        self._ours, self._theirs = Pipe()
        self._pid = os.fork()
        if self._pid:
            self._theirs.close()
            return
        self._ours.close()
        while True:
            question = self._theirs.recv()
            if not (copy := os.fork()):
                self.question = question
                signal.signal(signal.SIGPROF, lambda *_: self.answer(None))
                signal.setitimer(signal.ITIMER_PROF, SECONDS)
                return
            if os.waitpid(copy, 0)[1]:
                self._theirs.send((None, SECONDS))

    def ask(self, question: Any) -> Any:
        """The copy's answer, or None if it gave none."""
        self._ours.send(question)
        answer, seconds = self._ours.recv()
        self.spent += seconds
        return answer

    def answer(self, answer: Any) -> NoReturn:
        signal.setitimer(signal.ITIMER_PROF, 0)
        try:
            self._theirs.send((answer, process_time()))
            os._exit(0)
        finally:  # an error must not reach the program, which would go on as a second original
            os._exit(1)

    def close(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        self._ours.close()

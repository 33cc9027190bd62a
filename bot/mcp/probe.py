"""The one tool that acts. It is for a client on this machine, and never served over HTTP."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import anyio
from pydantic import Field, ValidationError

from bot.mcp import results
from bot.mcp.tools import Tools
from bot.probe.source import script_text
from knowledge.base import UserError
from knowledge.probe import CheckName, ProbeResult


@dataclass(frozen=True)
class Probe:
    tools: Tools
    python: Path  # the user's choice and never the client's, which could then run any program

    async def probe(
        self,
        report: Annotated[str, Field(description="The error, to diagnose together with what is measured.")] = "",
        checks: Annotated[tuple[CheckName, ...], Field(description="Only these. By default all.")] = (),
    ) -> str:
        """Test this machine's driver, GPUs and installed frameworks, and diagnose what is found.
        It runs small kernels and changes nothing. The checks that import a framework can take minutes."""
        try:
            output = await self._run(checks)
            measured = ProbeResult.model_validate_json(output)
        except (OSError, ValidationError):
            raise UserError(f"{self.python} did not run the probe, which needs Python 3.8 or newer.") from None
        diagnosis = ""
        if report.strip() or any(check.broke for check in measured.checks):
            diagnosis = await asyncio.to_thread(self.tools.diagnose, f"{report}\n\n```json\n{output}\n```")
        return results.probe(measured, self.python, diagnosis)

    async def _run(self, checks: tuple[CheckName, ...]) -> str:
        flags = [f"--check={name}" for name in dict.fromkeys(checks)]
        # In an empty folder, since Python would import a checkout's own `torch.py`.
        with TemporaryDirectory() as folder:
            command = [str(self.python), "-", *flags]
            done = await anyio.run_process(command, input=script_text().encode(), cwd=folder, check=False)
        return done.stdout.decode(errors="replace")

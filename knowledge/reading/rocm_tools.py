"""The output of AMD's own tools: rocminfo, clinfo, rocm-smi, amd-smi, hipconfig and the amdgpu driver's kernel log."""

import re
from collections.abc import Iterator

from knowledge.reading.page import DOTTED, GFX, Mention, Page, Rule, Trust

_RULES = [
    # rocminfo lists the CPU first, whose name may say Radeon too. A GPU's target comes before its name.
    Rule("gfx", rf"name: {{0,40}}+(?:amdgcn-amd-amdhsa--)?(?P<gfx>{GFX})"),
    Rule(
        "marketing name|board name|card series|market_name|device name",
        r"(?:marketing name|board name(?: \(amd\))?|card series|market_name|device name)[: \t]{1,60}+"
        r"(?P<gpu>(?![^\n]{0,40}(?:ryzen|epyc|/))(?:amd |radeon |instinct |navi )[^\n]{2,60})",
    ),
    Rule("gfx", rf"(?:gfx version|target_graphics_version|gcnarchname)[: \t='\"]{{1,40}}+(?P<gfx>{GFX})"),
    Rule("gfx_target_version", r"gfx_target_version (?P<gfx>\d{5,6})\b"),
    Rule("vram total memory", r"vram total memory \(b\): (?P<gpu_memory>\d{9,12})"),
    Rule("total_vram", r"\btotal_vram: (?P<gpu_memory>\d{3,6} mb)"),
    Rule("free_vram", r"\bfree_vram: (?P<free_memory>\d{1,6} mb)"),
    Rule("of vram memory ready", r"amdgpu: (?P<gpu_memory>\d{3,6}m) of vram memory ready"),
    # amd-smi's header. The versions of the tools and of the kernel module look like ROCm's and are not.
    Rule("amdsmi|amd-smi", rf"amd-?smi[^\n]{{0,120}}rocm version: (?P<rocm>{DOTTED})"),
    Rule("rocm driver version", rf"rocm driver version[: ]{{1,20}}+(?P<ignored>{DOTTED})"),
    Rule("amdgpu version|rock module", rf"(?:amdgpu|rock module) version:? (?P<package__amdgpu>{DOTTED})"),
    Rule("adrenalin", rf"adrenaline?(?:[ :®-]|edition|drivers?|version|v){{1,8}}+(?P<package__adrenalin>{DOTTED})"),
    Rule("driverversion", r"driverversion {0,20}+: (?P<package__display_driver>3\d\.\d\.\d{5}\.\d{1,5})"),
    # hipInfo, hipconfig and hipcc
    Rule("meminfo.total", r"meminfo\.total: {1,40}+(?P<gpu_memory>[\d.]{1,8} gb)"),
    Rule("meminfo.free", r"meminfo\.free: {1,40}+(?P<free_memory>[\d.]{1,8} gb)"),
    Rule("hip version", rf"\bhip version {{0,9}}+: (?P<rocm>{DOTTED})", Trust.STATED),
    Rule("roc-", rf"llvm-project(?:\.git)? roc-(?P<rocm>{DOTTED})", Trust.PROSE),
]
_VRAM = re.compile(r"vram total memory \(b\): (\d{9,12})\n[^\n]{0,40}vram total used memory \(b\): (\d{1,12})")


def read(page: Page) -> Iterator[Mention]:
    yield from page.read(_RULES)
    if vram := _VRAM.search(page.lower):
        yield Mention("free_memory", f"{max(0, int(vram[1]) - int(vram[2]))} b", *vram.span(2), Trust.TOOL)

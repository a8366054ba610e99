"""Rewords the package's messages for someone who typed a command, and not Python."""

import argparse
import hashlib
import importlib.util
import os
import re
import shlex
import sys
import urllib.parse
from collections.abc import Sequence
from pathlib import Path
from typing import Any
import passexplorer as px
from passexplorer.course.folder import course_folder, write_course
from passexplorer.course.handout.hand_out import hand_out
from passexplorer.course.lab_notebooks import write_notebook, write_project_notebook
from passexplorer.diagnosing.diagnose import diagnose
from passexplorer.hints.hints import hint_texts
from passexplorer.installation import doctor
from passexplorer.pipeline.registry import search
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.loading import load_within
from passexplorer.projects.folders import project_arguments
from passexplorer.running import record
from passexplorer.running.opening import reader_of
from passexplorer.running.run import trace_of
from passexplorer.support import files
from passexplorer.support.arguments import Joined, Once
from passexplorer.toolchains.table import build_for, is_command
from passexplorer.viewer.page import PAGE, write_page
from passexplorer.viewer.project_page import write_project_page
from passexplorer.viewer.project_summary import contents_of_project
from passexplorer.command_line.lab import run_lab
from passexplorer.command_line.options import COURSE_FOLDER, PROGRAM_FAILS, parse_options, project_named_by
from passexplorer.command_line.report import run_report

_OPTION_FOR_ARGUMENT = {
    r"functions=\[\.\.\.\]": "--function",
    r"limits=px\.Limits\(\.\.\.\)": "--time-limit or --memory-limit",
    r'target=px\.Target\(triple="(\w+)"\)': r"--target=\1",
    r"""\b(args|flags)=\[['"](.*?)['"]\]""": r"--\1=\2",
    r"call \.report\(path\)": "add --report=OUT.ll",
    r'\brun="(.*?)"': r"--run='\1'",
    r", which \.step\.diff\(\) has": "",
    r"codegen=True": "--codegen",
    r"(?<![-\w])(target|link)=(?!px)": r"--\1=",
    r"(, or u|\. U)se trace\.save": "",
}

def with_option_names(message: object) -> str:
    """Rewrites a message to name this command's options in place of Python's arguments."""
    text = str(message)
    for pattern, option in _OPTION_FOR_ARGUMENT.items():
        text = re.sub(pattern, option, text)
    # A file's name may have bytes that are not text.
    return text.encode(errors="backslashreplace").decode()

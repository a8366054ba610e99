from .marking import check as check
from .marking import one_pass as one_pass
from .marking import passes_in as passes_in
from .marking import require as require
from .reading_code import instructions_in as instructions_in
from .reading_code import returned_constant as returned_constant
from .reading_code import vector_width as vector_width
from .right_passes import require_right as require_right

from .marking import check as check
from .marking import one_pass as one_pass
from .marking import passes_in as passes_in
from .marking import require as require
from .right_passes import require_right as require_right

from .locations import Location as Location
from .values import Argument as Argument
from .values import Block as Block
from .values import Function as Function
from .values import Instruction as Instruction
from .values import Value as Value

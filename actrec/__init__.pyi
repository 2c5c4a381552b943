from . import errors as errors
from .client import Client as Client
from .model import Model as Model
from .model import load as load
from .results import Explanation as Explanation

__version__: str

from . import errors as errors
from .client import Client as Client
from .errors import ActrecError as ActrecError
from .errors import ConflictError as ConflictError
from .errors import InputError as InputError
from .errors import NotFoundError as NotFoundError
from .errors import ServerError as ServerError
from .evaluation import evaluate as evaluate
from .model import Model as Model
from .model import annotate as annotate
from .model import load as load
from .reports import EventReport as EventReport
from .reports import Report as Report
from .reports import TrainingReport as TrainingReport
from .results import Event as Event
from .results import Explanation as Explanation
from .results import Failure as Failure
from .results import Recognition as Recognition
from .results import Segment as Segment
from .results import Timeline as Timeline
from .training import train as train

__version__: str

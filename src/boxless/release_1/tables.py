from boxless.storage.csv_files import *  # noqa: F403
from boxless.storage.tables import *  # noqa: F403

"""What the simulator assumes where Keboola's behaviour is undocumented. Each run lists the assumptions it used."""

from enum import Enum


class Assumption(Enum):
    OWN_PHASE = "A flow variable reaches the jobs of the phase that sets it."
    FLOW_VARIABLE_WINS = "A flow variable wins over a task's own variableValuesData or variableValuesId."
    NO_FILLING = "The default values do not fill the gaps in a task's variableValuesData."
    NOT_TEXT = (
        "A computed list, object or boolean reaches a job as JSON, with true as 1 and false as nothing."
    )
    EMPTY_VARIABLE = "A job that is given a null or empty flow variable cannot be created."
    FAILED_VARIABLE = (
        "A variable that cannot be computed fails its task, and the rest of the phase still runs."
    )
    NESTED_FLOW = "Flow variables do not pass into a nested flow."
    NESTED_FAILURE = "A nested flow that fails gives its task a user_error, whatever has failed inside."
    NESTED_RETRY = "A retry runs a nested flow again from its start."
    NESTED_RESULT = "The job of a nested flow has none of the messages or tables of the jobs inside."
    NESTED_VALUES = "The values that a task gives to a nested flow become the values of that run."
    RUN_VALUES = "The values of a conditional flow's run replace those of every task, as in a legacy flow."
    RUN_VALUES_UNREAD = "The values of a run are not flow variables, so variable() cannot read them."
    FLOW_VARIABLE_OVER_RUN = "A flow variable wins over the values of the run."
    VALUE_SET = "A run's set of values is one of the flow's own, or else each job's set with that id."
    ROOT_VALUES = "Values at the root of a flow's body reach its jobs, if the run is given no others."
    ROOT_VALUES_LEFT_OUT = "Values at the root of the flow's body reach no job; with `values: {}`, they do."
    ERROR_MESSAGE = "A job's result can have an `errorMessage` beside its `message`."
    PLAIN_MESSAGE = "A notification is sent as written: ${name} in it is not replaced."
    EMPTY_PHASE = "A phase with no enabled task succeeds."
    NO_RETRY = "A job with no `retry`, on its task or its phase, is not retried."
    ONLY_ERRORS_RETRY = "A job that is terminated, cancelled or never created is not retried."
    STEADY_DELAY = "The delay between retries does not grow."
    JOB_STATUS = "A job's warning counts as its task's success, and a cancelled job as a terminated task."
    UNCREATED_JOB = "A job that cannot be created gives its task a user_error, and `job` is null."
    WORST_STATUS = "A phase gets its tasks' worst status: terminated, application_error, then user_error."
    NO_DEFAULT_AFTER_FAILURE = "A failed phase never takes its default transition, only a matching one."
    HANDLED_FAILURE = "A flow ends as success when a condition has handled its failure."
    NO_WAY_ON = "A flow fails when no transition matches and there is no default."
    BROKEN_CONDITION = "A condition that cannot be evaluated fails the flow."
    SHORT_CIRCUIT = "`and` and `or` stop at the first operand that settles them."
    LOOP = "Keboola does not limit loops, and conditions read the latest visit of a phase."
    NUMERIC_TEXT = 'Numeric text is compared as a number: "3600" equals 3600.'
    NULL = "Null equals only null, and is neither greater nor less than anything."
    CASE = "`==`, `!=` and `in` are case-sensitive."
    MIXED_TYPES = "Values of different types are unequal, and neither is greater or less than the other."
    TEXT_ORDER = "`<` and `>` compare non-numeric text character by character."
    WRONG_OPERAND = "An operand of the wrong type, such as text in count(), cannot be evaluated."
    TIME_ZONE = "date() uses the test's time zone, which is UTC unless the test names another."
    LEGACY_BRANCHES = "In a legacy flow, phases that do not wait for a failed one still run."
    LEGACY_BEHAVIOR = "A legacy phase's `behavior` changes nothing."

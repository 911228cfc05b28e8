import gc
import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import serinus
from tests.cli.process import serinus as command
from tests.iac import entities
from tests.iac.configs import errors, held, holding, strategy, write

EXAMPLE = Path(__file__).parents[2] / "examples/terraform"
DATADOG = """
resource "spotinst_oceancd_verification_provider" "dd" {
  name = "dd"
  datadog {
    address = "http://127.0.0.1:9"
    api_key = var.api
    app_key = data.vault_generic_secret.dd.data["app"]
  }
}
"""


def weights(*sources):
    strategies = serinus.load(*sources).strategies
    return {name: [step.set_weight for step in each.steps] for name, each in strategies.items()}


def test_the_example_rolls_out():
    result = serinus.run(serinus.load(EXAMPLE), dry_run=True)
    assert (result.outcome, [step.weight for step in result.steps]) == ("promoted", [10, 50])


def test_the_callers_garbage_collector_is_left_as_it_was():
    before = gc.get_threshold()
    gc.set_threshold(701, 11, 12)
    try:
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(serinus.load, [EXAMPLE] * 8))
        assert (gc.get_threshold(), gc.isenabled()) == ((701, 11, 12), True)
    finally:
        gc.set_threshold(*before)


def test_variables_in_terraforms_order(tmp_path):
    write(tmp_path, {"main.tf": holding("var.v"), "v.tf": 'variable "v" { default = "default" }'})
    write(tmp_path, {"prod.tfvars": 'v = "named"'})
    assert held(tmp_path) == held(tmp_path / "main.tf") == "default"
    for name in (
        "terraform.tfvars",
        "terraform.tfvars.json",
        "a.auto.tfvars.json",
        "b.auto.tfvars",
    ):
        text = json.dumps({"v": name}) if name.endswith("json") else f'v = "{name}"'
        assert held(write(tmp_path, {name: text})) == name
    assert held(tmp_path, tmp_path / "prod.tfvars") == "named"


def test_a_named_file_gives_only_its_own_resources(tmp_path):
    write(tmp_path, {"a.tf": strategy('"a"', label="a"), "B.TF": strategy('"b"', label="b")})
    assert sorted(weights(tmp_path)) == ["a", "b"]
    assert list(weights(tmp_path / "a.tf")) == ["a"]


def test_all_else_in_a_folder_is_passed_over(tmp_path):
    other = 'resource "aws_vpc" "a" {\n count = var.n\n cidr = cidrsubnet(var.x, 1e1, 1)\n}\n'
    other += 'output "o" { value = provider::aws::arn_parse("a") }\n'
    files = {
        "main.tf": strategy(extra="depends_on = [aws_vpc.a]\nlifecycle { prevent_destroy = true }"),
        "network.tf": other,
        ".terraform/modules/m/main.tf": strategy('"downloaded"'),
        ".terraform/modules/modules.json": "{}",
        ".terraform.lock.hcl": "provider {}",
        "terraform.tfstate": "{}",
        "unrelated/broken.tf": 'module "a" {{{',
    }
    assert serinus.validate(write(tmp_path, files)) == []
    assert weights(tmp_path) == {"s": [10]}


def test_count_for_each_and_dynamic(tmp_path):
    steps = """dynamic "steps" {
      for_each = each.value
      iterator = step
      content { set_weight = step.value + step.key }
    }
    steps { set_weight = 90 }"""
    text = strategy("each.key", steps, "a", "for_each = { x = [10, 20], y = [] }")
    text += strategy('"n${count.index}"', label="b", extra="count = 2")
    text += strategy(label="c", extra="count = 0")
    reference = (
        'spotinst_oceancd_strategy.a["y"].id}-${spotinst_oceancd_strategy.b[1].strategy_name'
    )
    write(tmp_path, {"main.tf": text + holding(f'"${{{reference}}}"')})
    assert weights(tmp_path) == {"x": [10, 21, 90], "y": [90], "n0": [10], "n1": [10]}
    assert held(tmp_path) == "y-n1"


@pytest.mark.parametrize(
    ("text", "line", "field"),
    [
        (strategy(extra="count = var.n"), 3, "s.count"),
        (strategy(extra="for_each = toset(var.n)"), 3, "s.for_each"),
        (strategy(name="var.n"), 2, "s.strategy_name"),
        (
            strategy(steps='dynamic "steps" {\nfor_each = var.n\ncontent {}\n}'),
            6,
            "s.canary.steps[0]",
        ),
        (
            strategy(steps="steps {\nverification { template_names = [var.n] }\nset_weight = 1\n}"),
            6,
            "s.canary.steps[0].verification.template_names[0]",
        ),
    ],
)
def test_an_unresolved_variable_is_one_fault(tmp_path, text, line, field):
    (problem,) = serinus.validate(write(tmp_path, {"main.tf": text}))
    assert (problem.line, problem.field) == (line, f"spotinst_oceancd_strategy.{field}")
    assert "var.n," in problem.message


def test_a_module_takes_its_callers_values_not_its_defaults(tmp_path):
    files = {
        "main.tf": """
module "team" {
  source   = "./modules/canary"
  for_each = toset(["a", "b"])
  name     = each.key
  weight   = each.key == "a" ? 30 : null
}"""
        + holding('module.team["b"].name'),
        "modules/canary/main.tf": strategy("var.name", "steps { set_weight = var.weight }")
        + """
variable "name" { default = "unused" }
variable "weight" {
  default  = 5
  nullable = false
}
output "name" { value = spotinst_oceancd_strategy.s.id }""",
    }
    assert weights(write(tmp_path, files)) == {"a": [30], "b": [5]}
    assert held(tmp_path) == "b"
    assert weights(tmp_path / "modules") == {"unused": [5]}


def test_modules_that_cannot_be_read_are_named(tmp_path):
    text = 'module "a" { source = "acme/oceancd/spotinst" }\nmodule "b" { source = "./" }\n'
    problems = serinus.validate(write(tmp_path, {"main.tf": text + strategy()}))
    assert [(each.field, each.severity) for each in problems] == [
        ("module.a", "warning"),
        ("module.b", "error"),
    ]


def test_override_files(tmp_path):
    override = (
        'resource "spotinst_oceancd_strategy" "s" {\ncanary {\nsteps { set_weight = 7 }\n}\n}'
    )
    assert weights(write(tmp_path, {"main.tf": strategy(), "a_override.tf": override})) == {
        "s": [7]
    }


def test_json_strings_are_templates(tmp_path):
    steps = {
        "dynamic": {"steps": {"for_each": "${var.w}", "content": {"set_weight": "${steps.value}"}}}
    }
    whole = {
        "variable": {"w": {"type": "set(number)", "default": [30, 4]}},
        "locals": {"m": {"k": 'a"\\'}},
        "resource": {
            "spotinst_oceancd_strategy": {"s": {"strategy_name": "${local.m.k}-", "canary": steps}}
        },
    }
    assert weights(write(tmp_path, {"a.tf.json": json.dumps(whole)})) == {'a"\\-': [4, 30]}


def test_credentials_without_a_value_become_references(tmp_path):
    config = serinus.load(write(tmp_path, {"main.tf": DATADOG}))
    datadog = config.providers["dd"].datadog
    assert (datadog.api_key.env, datadog.app_key.env) == ("TF_VAR_api", "DD_APP_KEY")
    assert [each.line for each in config.warnings] == [6, 7]
    assert "data.vault_generic_secret.dd" in config.warnings[1].message


def test_a_sensitive_variable_is_used_only_as_a_credential(tmp_path):
    files = {
        "main.tf": DATADOG + holding('"Bearer ${var.api}"'),
        "v.tf": 'variable "api" { sensitive = true }',
        "terraform.tfvars": 'api = "hunter2"',
    }
    config = serinus.load(write(tmp_path, files))
    assert config.providers["dd"].datadog.api_key.inline == "hunter2"
    assert "hunter2" not in repr(result := serinus.convert(tmp_path)) + result.text
    (problem,) = errors(write(tmp_path, {"s.tf": strategy("var.api")}))
    assert problem.message == "depends on var.api, which is sensitive"


TOKEN = 'variable "token" {\n sensitive = true\n default = "hunter7"\n}\n'


def web_checks(*blocks):
    metric = 'metrics {{\n metrics_name = "m{}"\n provider {{\n web {{\n{}\n}}\n}}\n}}\n'
    metrics = "".join(metric.format(*each) for each in enumerate(blocks))
    return f'resource "spotinst_oceancd_verification_template" "t" {{\n name = "t"\n{metrics}}}\n'


def test_two_secrets_never_share_a_variable(tmp_path):
    block = """url = "http://127.0.0.1:9"
    web_header {
      web_header_key = "Authorization"
      web_header_value = "Bearer ${data.vault_generic_secret.NAME.token}"
    }"""
    text = web_checks(block.replace("NAME", "ours"), block.replace("NAME", "vendor"))
    metrics = serinus.load(write(tmp_path, {"main.tf": text})).templates["t"].metrics
    names = [each.provider.web.headers[0].value.env for each in metrics]
    assert names == ["T_AUTHORIZATION_VALUE", "T_AUTHORIZATION_VALUE_2"]


@pytest.mark.parametrize(
    "body",
    [
        '"t=${var.token}&pod={{args.canary-hash}}"',
        '"${local.start}&t=${urlencode(var.token)}"',
        '"t=${var.token}&pod={{args.${"canary-hash"}}}"',
        'jsonencode({ t = var.token, pod = "{{args.canary-hash}}" })',
        'format("%s&t=%s", local.start, var.token)',
        "sensitive(local.start)",
    ],
)
def test_a_reference_never_swallows_a_placeholder(tmp_path, body):
    text = TOKEN + 'locals { start = "pod={{args.canary-hash}}" }\n'
    text += web_checks(f'url = "http://127.0.0.1:9"\n method = "POST"\n body = {body}')
    (problem,) = errors(write(tmp_path, {"main.tf": text}))
    assert "placeholder" in problem.message and "hunter" not in str(problem)


def test_a_default_that_another_value_may_have_replaced_is_named(tmp_path, monkeypatch):
    def doubts(*sources):
        return [each.message for each in serinus.validate(*sources) if each.field == "var.v"]

    write(tmp_path, {"main.tf": holding("var.v") + 'variable "v" { default = "a" }'})
    write(tmp_path, {"other.tfvars": "w = 1", "broken.tfvars": "{{"})
    assert doubts(tmp_path) == []
    write(tmp_path, {"env/prod.tfvars": 'v = "b"'})
    assert doubts(tmp_path) == [f"its default is used, though {tmp_path}/env/prod.tfvars sets it"]
    assert doubts(tmp_path, tmp_path / "other.tfvars") == []
    monkeypatch.setenv("TF_VAR_v", "c")
    assert doubts(tmp_path) == ["its default is used, though TF_VAR_v sets it"]
    assert doubts(tmp_path, tmp_path / "env/prod.tfvars") == []


def test_a_broken_caller_does_not_leave_its_module_to_its_defaults(tmp_path):
    module = 'variable "v" { default = "guessed" }' + holding("var.v")
    files = {"main.tf": 'module "m" {\n source = "./m"\n v = "real\n}', "m/main.tf": module}
    (problem,) = errors(write(tmp_path, files))
    assert problem.file == str(tmp_path / "main.tf") and "not valid HCL" in problem.message


def test_a_local_module_that_is_missing_is_named(tmp_path):
    text = strategy() + 'module "checks" { source = "./vendor/checks" }'
    (problem,) = serinus.validate(write(tmp_path, {"main.tf": text}))
    assert problem.field == "module.checks"


def test_for_each_can_be_switched_off_with_an_empty_list(tmp_path):
    text = strategy() + strategy(
        "each.key", label="b", extra='for_each = false ? toset(["a"]) : []'
    )
    assert weights(write(tmp_path, {"main.tf": text})) == {"s": [10]}


def test_faults_are_in_terraforms_words(tmp_path):
    steps = "steps { set_weight = 50 }\nsteps { set_weight = 20 }\nsteps { set_wieght = 9 }"
    text = strategy(steps=f"{steps}\nsteps {{\npause {{}}\npause {{}}\n}}")
    rising = "weights are absolute and rise; leave set_weight out to keep the weight"
    problems = errors(write(tmp_path, {"main.tf": text.replace("strategy_name", "name")}))
    assert [(p.line, p.field.partition(".s.")[2], p.fix) for p in problems] == [
        (1, "strategy_name", "add it"),
        (2, "name", "the fields here are strategy_name, canary, rolling"),
        (6, "canary.steps[1].set_weight", rising),
        (7, "canary.steps[2].set_wieght", "did you mean 'set_weight'?"),
        (10, "canary.steps[3].pause", "keep one"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (strategy().removesuffix("}\n"), 1, "never closed"),
        (strategy(extra="a = = 1"), 3, "not valid HCL"),
        (strategy(extra='strategy_name = "t"'), 3, "also set on line 2"),
        (strategy() + strategy(), 8, "also declared"),
        (strategy().replace(' "s" {', " {"), 1, "is not a resource"),
        (
            strategy().replace("_strategy", "_stratgy"),
            1,
            "did you mean 'spotinst_oceancd_strategy'",
        ),
    ],
)
def test_broken_files(tmp_path, text, line, said):
    (problem,) = errors(write(tmp_path, {"main.tf": text}))
    assert (problem.line, said in str(problem)) == (line, True)


def test_standard_input():
    assert "setWeight: 10" in command("convert", "-", input=strategy()).stdout


def test_damaged_files_are_refused_or_read_and_never_crash(tmp_path):
    rng = random.Random(10)
    example = "".join(path.read_text() for path in sorted(EXAMPLE.glob("*.tf")))
    sources = {"a.tf": example, "a.tf.json": entities.as_tf_json()}
    sources["a.json"] = json.dumps(entities.as_pulumi())
    refused = 0
    for _ in range(150):
        name, text = rng.choice([*sources.items(), ("a.tf", example)])
        words = re.findall(r'"[^"\n]*"|\w+|\s+|.', text)
        for _ in range(rng.randint(1, 3)):
            words[rng.randrange(len(words))] = rng.choice(
                [*words[:60], "", "null", "[]", "{}", "${"]
            )
        folder = write(tmp_path / name, {name: "".join(words)})
        problems = errors(folder)
        refused += bool(problems)
        assert all(each.file for each in problems)
    assert 50 < refused < 150

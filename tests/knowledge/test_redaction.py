import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.redaction import redact

RANDOM = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        *[("with {} here", prefix + RANDOM) for prefix in ("ghp_", "github_pat_", "hf_", "sk-", "sk-proj-", "xoxb-")],
        ("\x1b[32m{}\x1b[0m", "ghs_" + RANDOM),
        ("id {}", "AKIA" + "A1B2" * 4),
        ("jwt {}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("-----BEGIN RSA PRIVATE KEY-----{}\n-----END RSA PRIVATE KEY-----", f"\n{RANDOM}\n{RANDOM}\nAb=="),
        ("-----BEGIN PRIVATE KEY-----{}\nand then it failed", f"\n{RANDOM}"),
        ("postgresql://me:{}@db/name", "p@ss"),
        ("Authorization: Bearer {}", RANDOM),
        ("curl -u me:{} host", "hunter2"),
        ("export WANDB_API_KEY={} NEXT=1", RANDOM),
        ("AWS_SECRET_ACCESS_KEY = {}", "abc/def+ghi"),
        ('{{"password": "{}", "user": "me"}}', "two words"),
        ("PASSWORD={}", "$ecret;1"),
        ("my password is {}", "hunter22"),
        ("密码：{}", "abc123"),
        ("serve --api-key {} --port 80", "letmein"),
        ("['--hf-token', '{}']", "letmein"),
        ("/?token={}&page=2", RANDOM),
        ("wandb login {}", "a1" * 20),
        ("docker login -u me -p {} host", "hunter2"),
        ("launch.py --gradio-auth {} --listen", "ann:open,bo:sesame"),
        ("launch.py --ngrok {} --xformers", "2abc_3def4ghi"),
        ("ngrok config add-authtoken {}", "2abcdefgh_3ijklmnop"),
        ("Namespace(api_key=['{0}', '{0}'], port=80)", "letmein"),
        ("api_key=SecretStr('{}')", "letmein"),
        ("AZURE_OPENAI_KEY={}", "letmein"),
        ("os.environ['MILL_KEY'] = '{}'", "letmein"),
        ("wandb.login(key='{}')", "a1" * 20),
        ("ENV HF_TOKEN {}", "letmein"),
        ("- name: MILL_TOKEN\n  value: {}", "letmein"),
        ("launch(auth=('ann', '{}'))", "sesame"),
        ("Server=db;Uid=ann;Pwd={}", "hunter22"),
        ("postgres://bob:{}@host/db", "ab/cd"),
        ("git clone https://{}@example.com/a.git", "a1" * 10),
        ("-H 'Cookie: session={}' -v", "abc; theme=dark"),
        ("Authorization: {}", "a1" * 10),
        ("sshpass -p {} ssh host", "sesame"),
        ("sshpass -p '{}' ssh host", "open sesame"),
        ("mysql -u ann -p{} db", "sesame"),
        ("echo {} | sudo -S reboot", "sesame"),
        *[("with {}.", prefix + "abcdefgh12345678ijklmnop") for prefix in ("gsk_", "xai-", "r8_", "sk_live_")],
        ("a service that we never heard of gave {}", "zz_" + RANDOM),
    ],
)
def test_a_secret_is_replaced_and_its_surroundings_stay(form, secret):
    assert redact(form.format(secret)) == form.format("[redacted]")
    assert redact(form.format("[redacted]")) == form.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens=512 eos_token='</s>' pad_token=padding tokenizer=llama2-7b t_token=90.07",
        "Unexpected token: identifier",
        "token=None, password=args.password, api_key=os.environ['KEY'], HF_TOKEN=$HF_TOKEN",
        "the password is incorrect",
        "-v /etc/passwd:/etc/passwd:ro ssh_private_key: ~/.ssh/id_rsa",
        "task-0123456789abcdefghijklmn at commit " + "a1" * 20,
        "curl, then pip install --user https://example.com:8080/a@b",
        "sort_key=length key='model.layers.0.weight' cache_key=None forward pass: 12ms use_auth=True --ngrok --share",
        "undefined symbol: _ZN2at4_ops5zeros4callEN3c108ArrayRefINS2_6SymIntEEENS2_8optionalINS2_10ScalarTypeEEE",
        "git+ssh://git@example.com/a.git and https://example.com/users/ann/home/page in /home/ubuntu/env",
        "Qwen2_5_VLForConditionalGeneration torch-2.6.0.dev20241112+cu121-cp310-cp310-linux_x86_64.whl",
    ],
)
def test_what_is_no_secret_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("form", "name"),
    [
        ("/home/{}/env/lib/python3.12/site-packages/mill/a.py", "ann.lee"),
        ("cd /Users/{}.", "ann"),
        ("C:\\Users\\{}\\AppData\\mill.dll", "Ann Lee"),
        ("'c:\\\\users\\\\{}\\\\a.py'", "张三"),
        ("/mnt/c/Users/{}/a /tmp/torchinductor_root/b", "ann"),
        ("(base) {}@box:~/mill$ ls", "ann"),
    ],
)
def test_an_account_is_replaced_and_the_rest_of_its_path_stays(form, name):
    assert redact(form.format(name)) == redact(form.format("[user]")) == form.format("[user]")


@given(st.text(), st.text())
def test_a_token_is_removed_from_any_text(before, after):
    assert RANDOM not in redact(f"{before}ghp_{RANDOM}{after}")

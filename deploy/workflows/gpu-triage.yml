# gpu-triage with no server. Copy this file and gpu-triage-schedule.yml to .github/workflows/, and set the repository
# variable GPU_TRIAGE_SOURCE to where gpu-triage is installed from: git+https://HOST/OWNER/gpu-triage@COMMIT.
# See docs/action.md.
name: gpu-triage

on:
  issues:
    types: [opened, edited, deleted, transferred]
  issue_comment:
    types: [created, edited, deleted]
  discussion:
    types: [created, edited, deleted, transferred]
  discussion_comment:
    types: [created, edited, deleted]
  # A refresh. GitHub lets no run for the events above write to the cache.
  workflow_dispatch:

permissions:
  actions: read # for what a language model has answered and cost in earlier runs
  contents: read
  issues: write
  discussions: write
  pull-requests: read # to learn which one fixed an issue

jobs:
  triage:
    # Of comments, only the reporter's and those with a command can change a reply. Forks do not inherit the variable.
    if: >-
      (vars.GPU_TRIAGE_SOURCE || !github.event.repository.fork)
      && !github.event.issue.pull_request
      && (!github.event.comment
        || github.event.comment.user.id == (github.event.issue.user.id || github.event.discussion.user.id)
        || contains(github.event.comment.body, '/dia'))
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # One run at a time for each thread, and one for the cached index. A waiting run may be replaced by a later one,
    # which loses nothing, since each run reads the whole thread.
    concurrency:
      group: gpu-triage-${{ github.event.issue.number || github.event.discussion.number || 'index' }}
      cancel-in-progress: false
    outputs:
      refresh: ${{ steps.install.outputs.changed || steps.handle.outputs.refresh }}
    env:
      RUN: ${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/setup-python@v6
        id: python
        with:
          python-version: "3.12"

      # A cache cannot be overwritten, so each is saved under its run's name and the newest is restored.
      - name: Restore the program and its model
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/gpu-triage-program
          key: gpu-triage-program-${{ runner.arch }}-${{ steps.python.outputs.python-version }}-${{ vars.GPU_TRIAGE_SOURCE }}--${{ env.RUN }}
          restore-keys: gpu-triage-program-${{ runner.arch }}-${{ steps.python.outputs.python-version }}-${{ vars.GPU_TRIAGE_SOURCE }}--

      - name: Install gpu-triage, unless it was restored
        id: install
        env:
          SOURCE: ${{ vars.GPU_TRIAGE_SOURCE }}
        run: |
          : "${SOURCE:?set the repository variable GPU_TRIAGE_SOURCE to the git+https:// address of gpu-triage}"
          venv="$RUNNER_TEMP/gpu-triage-program/venv"
          if ! "$venv/bin/gpu-triage" action --help >/dev/null 2>&1; then
            python -m venv --clear "$venv"
            "$venv/bin/pip" install --quiet 'pip>=23.3'
            "$venv/bin/pip" install --quiet torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
            "$venv/bin/pip" install --quiet "gpu-triage @ $SOURCE"
            echo changed=true >>"$GITHUB_OUTPUT"
          fi
          echo "$venv/bin" >>"$GITHUB_PATH"
          echo "HF_HOME=$RUNNER_TEMP/gpu-triage-program/model" >>"$GITHUB_ENV"

      # A model that fails is fetched afresh. If that fails too, the refresh says so.
      - name: Prepare the model
        id: model
        if: github.event_name == 'workflow_dispatch'
        run: |
          touch "$RUNNER_TEMP/before"
          if gpu-triage prepare || { rm -rf "${HF_HOME:?}" && gpu-triage prepare; }; then
            if [ -n "$(find "$HF_HOME" -type f ! -name checked -newer "$RUNNER_TEMP/before")" ]; then
              echo changed=true >>"$GITHUB_OUTPUT"
            fi
          fi

      - name: Save the program and its model
        if: github.event_name == 'workflow_dispatch' && (steps.install.outputs.changed || steps.model.outputs.changed)
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/gpu-triage-program
          key: gpu-triage-program-${{ runner.arch }}-${{ steps.python.outputs.python-version }}-${{ vars.GPU_TRIAGE_SOURCE }}--${{ env.RUN }}

      - name: Restore the index and the project
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/gpu-triage
          key: gpu-triage-index-${{ env.RUN }}
          restore-keys: gpu-triage-index-

      - name: Handle the event
        id: handle
        env:
          GITHUB_TOKEN: ${{ github.token }}
          GPU_TRIAGE_DATA: ${{ runner.temp }}/gpu-triage
          # Waiting out an hourly limit would be paid for by the minute.
          GPU_TRIAGE_GITHUB_MAX_WAIT: "300"
          # A language model, if the repository names one.
          GPU_TRIAGE_LLM: ${{ vars.GPU_TRIAGE_LLM }}
          GPU_TRIAGE_LLM_URL: ${{ vars.GPU_TRIAGE_LLM_URL }}
          GPU_TRIAGE_LLM_KEY: ${{ secrets.GPU_TRIAGE_LLM_KEY }}
          MODEL_LEDGER: ${{ runner.temp }}/gpu-triage-ledger
        run: gpu-triage action

      # Only a run that asked the language model has these files. Without them, its limits would not hold.
      - name: Record what the language model cost
        if: always() && vars.GPU_TRIAGE_LLM
        uses: actions/upload-artifact@v4
        with:
          name: gpu-triage-spending
          path: ${{ runner.temp }}/gpu-triage-ledger/spending.json
          if-no-files-found: ignore
          overwrite: true
          retention-days: 2

      - name: Keep the language model's answers
        if: always() && vars.GPU_TRIAGE_LLM
        uses: actions/upload-artifact@v4
        with:
          name: gpu-triage-answers-${{ github.event.issue.number || github.event.discussion.number }}
          path: ${{ runner.temp }}/gpu-triage-ledger/answers.json
          if-no-files-found: ignore
          overwrite: true
          retention-days: 14

      # A refresh that failed halfway keeps what it had read.
      - name: Save the index and the project
        if: github.event_name == 'workflow_dispatch' && !cancelled() && steps.handle.outcome != 'skipped'
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/gpu-triage
          key: gpu-triage-index-${{ env.RUN }}

  # When a thread has gone, or a cache was missing, old or damaged. It is a job of its own so that gpu-triage's code
  # never has a token that can start workflows.
  ask-for-a-refresh:
    needs: triage
    if: github.event_name != 'workflow_dispatch' && needs.triage.outputs.refresh
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: write
    steps:
      - run: gh workflow run gpu-triage.yml --ref "$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

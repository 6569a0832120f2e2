# Bash completion for cql. Anything that is not completed here is a file's name.
_cql() {
    local word=$2 previous=$3 choices=()
    case $previous in
    # The generated options: make pages.
    --format) choices=( table csv tsv jsonl excel raw chart ) ;;
    --emit) choices=( auto final changes ) ;;
    --input-format) choices=( csv tsv jsonl sqlite parquet arrow combined syslog logfmt cri lines ) ;;
    --delimiter) choices=( tab ) ;;
    --time) choices=( row arrival ) ;;
    --timezone) choices=( local ) ;;
    --lateness) choices=( unbounded ) ;;
    --threads) choices=( all ) ;;
    --set) choices=( fusion=off fission=off reorder=off share=off incremental=off simd=off types=off native= batch= schedule= checkpoint= ) ;;
    *) [[ $word == -* ]] && choices=( --format --emit --follow --from-end --columns --input-format --delimiter --decimal --null --encoding --pattern --log-format --multiline --skip-unmatched --kafka-config --kafka --time --time-format --timezone --lateness --heartbeat --max-gap --since --until --strict --rejects --memory --forget --state --keep-open --allow-edits --items --field --ignore-undefs --threads --stats --explain --set --file --help --version ) ;;
    # The end of generated text.
    esac
    mapfile -t COMPREPLY < <(compgen -W "${choices[*]}" -- "$word")
}
complete -o default -F _cql cql

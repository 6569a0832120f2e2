# Bash completion for cql. Anything that is not completed here is a file's name.
_cql() {
    local program=$1 word=$2 previous=$3 choices
    case $previous in
    --emit) choices='auto final changes' ;;
    --format) choices='table csv tsv jsonl excel chart' ;;
    --input-format) choices='csv tsv jsonl' ;;
    --time) choices='row arrival' ;;
    --set) choices=$(echo {fusion,fission,reorder,share,incremental,simd}=off batch= schedule=) ;;
    *) [[ $word == -* ]] && choices=$("$program" --help | grep -o '^  --[a-z-]*') ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}
complete -o default -F _cql cql

_ask_google_completion() {
    local IFS=$'
'
    COMPREPLY=( $( env COMP_WORDS="${COMP_WORDS[*]}" \
                   COMP_CWORD=$COMP_CWORD \
                   _ASK_GOOGLE_COMPLETE=complete_bash $1 ) )
    return 0
}

complete -o default -F _ask_google_completion ask-google

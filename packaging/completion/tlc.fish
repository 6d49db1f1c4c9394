# Completion for tlc(1), which `tlc complete` supplies.
function __tlc_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l lines ($words[1] complete -- $words[2..] "$current" 2>/dev/null)
    set -l heading (string split ' ' -- $lines[1])
    set -q lines[2]; and printf '%s\n' $lines[2..]
    switch "$heading[1]"
        case folders
            __fish_complete_directories "$current"
        case files
            set -l endings (string escape --style=regex -- $heading[2..] | string join '|')
            complete --do-complete "'' $current" | string match --entire --regex "(?:/|$endings)(?:\t|\$)"
    end
end
complete --command tlc --no-files --arguments '(__tlc_complete)'

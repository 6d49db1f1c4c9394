#compdef tlc
# Completion for tlc(1), which `tlc complete` supplies.
local -a lines heading candidates
local found=1
lines=("${(@f)$(${(Q)words[1]/#\~/$HOME} complete -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
heading=(${=lines[1]})
candidates=(${${${lines[2,-1]}//:/\\:}/$'\t'/:})
(( $#candidates )) && _describe tlc candidates && found=0
compset -P 1 '*='
case $heading[1] in
folders) _files -/ && found=0 ;;
files) _files -g "*(${(j:|:)heading[2,-1]})(-.)" && found=0 ;;
esac
return found

#compdef cuwhy
_cuwhy() {
    local -a offers
    offers=(${(f)"$(${~words[1]} completion words -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    offers=(${${offers/$'\t'/:}%:})
    (( $#offers )) && _describe cuwhy offers
    (( ! $#offers || CURRENT == 2 )) && _files
}
if [[ $funcstack[1] == _cuwhy ]]; then _cuwhy "$@"; else compdef _cuwhy cuwhy; fi
